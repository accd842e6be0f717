"""The workflow of `skillforge new`, for `adk web`.

Send it a product's name, or YAML with `name` and `docs`.
"""

# ADK imports this folder as a top-level package, so relative imports cannot be used.
# pyright: reportMissingImports=false
import asyncio

from google.adk.agents.context import Context
from skillforge.agents.new import NewRun
from skillforge.agents.new_batch import BatchEntry
from skillforge.agents.order import Order
from skillforge.agents.workflow import skill_workflow
from skillforge.models.gateway import Gateway
from skillforge.sources.read import Reader
from skillforge.support.files import create_folder
from skillforge.support.settings import Settings
from skillforge.support.yaml_files import parse_yaml, validate

_runs: dict[str, "ChatRun"] = {}


class ChatRun(NewRun):
    """Takes its order from the chat's message, and writes the folder itself."""

    def __init__(self) -> None:
        pass

    async def research(self, context: Context) -> str:
        text = "".join(
            part.text or "" for part in (context.user_content and context.user_content.parts) or []
        )
        data = parse_yaml(text, "The message")
        entry = validate(
            BatchEntry, {"product": data} if isinstance(data, str) else data, text, "The message"
        )
        settings = Settings.load()
        order = Order.checked(settings, **entry.model_dump(exclude_none=True))
        super().__init__(*await asyncio.to_thread(order.read, Reader(settings)), Gateway(settings))
        return await super().research(context)

    async def finish(self, context: Context) -> str:
        async with self._gateway:
            verdict = await super().finish(context)
        self._order.check_folder_is_free()
        create_folder(self._order.folder, self.files)
        del _runs[context.invocation_id]
        return f"{verdict} The skill is in {self._order.folder}."


root_agent = skill_workflow(
    "new_skill", lambda context: _runs.setdefault(context.invocation_id, ChatRun())
)
