"""`products` and `doctor`."""

from dataclasses import asdict
from typing import Any

from .options import Json, with_settings
from .output import print_json, print_table


@with_settings()
def products(settings: Any, as_json: Json = False) -> None:
    """List the products that `new --product` knows."""
    from ..sources.catalog import products

    catalog = dict(sorted(products(settings).items()))
    if as_json:
        print_json(
            {"products": [{"name": name, **entry.model_dump()} for name, entry in catalog.items()]}
        )
    else:
        print_table(
            [
                ("Name", "Product", "Category"),
                *((name, entry.title, entry.category) for name, entry in catalog.items()),
            ]
        )


@with_settings("model")
def doctor(settings: Any, as_json: Json = False) -> None:
    """Show what is configured and what is missing. No model is called."""
    from ..evals.environment import checks

    found = checks(settings)
    if as_json:
        print_json({"checks": [asdict(check) for check in found]})
    else:
        print_table(
            [
                ("What", "Ready", "Detail"),
                *((check.name, "yes" if check.ready else "no", check.detail) for check in found),
            ]
        )
