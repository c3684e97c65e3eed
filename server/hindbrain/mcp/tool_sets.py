"""What each value of `--tools` offers."""

from types import ModuleType

from hindbrain.mcp import drawer_tools, fact_tools, palace_tools, room_tools, script_tools, work_tools
from hindbrain.mcp.tool import Tool


def _tools_in(*modules: ModuleType) -> tuple[Tool, ...]:
    return tuple(value for module in modules for value in vars(module).values() if isinstance(value, Tool))


TOOL_SETS = {
    "default": _tools_in(palace_tools, work_tools, script_tools),
    "all": _tools_in(palace_tools, work_tools, drawer_tools, fact_tools, room_tools, script_tools),
    "palace": _tools_in(palace_tools, work_tools),
    "scripts": _tools_in(script_tools),
}
