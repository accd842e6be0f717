"""Questions about addresses that need no network."""

import ipaddress


def is_private_host(host: str) -> bool:
    """Judged by the name alone."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        suffixes = (".localhost", ".local", ".internal", ".corp", ".lan", ".intranet", ".home.arpa")
        last_label = host.rstrip(".").rpartition(".")[2]
        return "." not in host or host.endswith(suffixes) or last_label[:1].isdigit()
    return not (getattr(address, "ipv4_mapped", None) or address).is_global


def is_under(address: str, scope: str) -> bool:
    """Whether an address or a path is `scope`, or lies below it."""
    return f"{address}/".startswith(scope.rstrip("/") + "/")
