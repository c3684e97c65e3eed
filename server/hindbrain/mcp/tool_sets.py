from hindbrain.mcp import more_tools, palace_tools, script_tools
from hindbrain.mcp.tool import Tool

TOOL_SETS: dict[str, tuple[Tool, ...]] = {
    "default": (*palace_tools.TOOLS, *script_tools.TOOLS),
    "all": (*palace_tools.TOOLS, *more_tools.TOOLS, *script_tools.TOOLS),
    "palace": palace_tools.TOOLS,
    "scripts": script_tools.TOOLS,
}
