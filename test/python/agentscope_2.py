"""Goes on from the example in the docs, whose names it uses. `agentscope.test.mjs` scripts the model."""

import runpy
import sys

from agentscope.agent import Agent, ReActConfig
from agentscope.mcp import MCPClient, StdioMCPConfig
from agentscope.message import UserMsg
from agentscope.permission import PermissionMode
from agentscope.tool import Bash, FunctionTool, Read, Toolkit

example = runpy.run_path("example.py")
tokenless = example["tokenless"]


def notes() -> str:
    """Lists   the   notes.



    All   of   them."""
    return example["list_orders"]()


def make_agent(tools, mcps=()):
    agent = Agent(
        name="worker",
        system_prompt="Work.",
        model=example["OpenAIChatModel"](credential=example["credential"], model="m"),
        toolkit=Toolkit(tools=[Bash(), Read(), FunctionTool(notes), *tools], mcps=list(mcps)),
        middlewares=[tokenless],
        react_config=ReActConfig(max_iters=50),
    )
    agent.state.permission_context.mode = PermissionMode.BYPASS
    return agent


async def main():
    server = MCPClient(name="demo", is_stateful=True, mcp_config=StdioMCPConfig(command="node", args=[sys.argv[1]]))
    await server.connect()
    agent = make_agent([tokenless.retrieve_tool], [server])
    await agent.reply(UserMsg("user", "Work."))
    other = make_agent([tokenless.retrieve_tool])
    other.state.session_id = agent.state.session_id
    await other.reply(UserMsg("user", "Work beside it."))
    agent.state.context.clear()
    await agent.reply(UserMsg("user", "Go on."))
    await make_agent([]).reply(UserMsg("user", "Work without the retrieve tool."))
    await server.close()


example["asyncio"].run(main())
