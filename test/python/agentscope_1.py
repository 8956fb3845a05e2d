"""Goes on from the example in the docs, whose names it uses. `agentscope.test.mjs` scripts the model."""

import runpy
import sys

from agentscope.agent import ReActAgent
from agentscope.formatter import OpenAIChatFormatter
from agentscope.mcp import StdIOStatefulClient
from agentscope.message import Msg
from agentscope.model import OpenAIChatModel
from agentscope.tool import Toolkit, ToolResponse, execute_shell_command, view_text_file

example = runpy.run_path("example.py")


def notes() -> ToolResponse:
    """Lists   the   notes.



    All   of   them."""
    return example["list_orders"]()


def make_agent(toolkit, with_tokenless=True):
    model = OpenAIChatModel("m", stream=False)
    agent = ReActAgent("worker", "Work.", model, OpenAIChatFormatter(), toolkit, parallel_tool_calls=True, max_iters=50)
    if with_tokenless:
        example["tokenless"].install(agent, session_id="shared")
    return agent


async def main():
    toolkit = Toolkit()
    for function in (execute_shell_command, view_text_file, notes):
        toolkit.register_tool_function(function)
    server = StdIOStatefulClient("demo", "node", [sys.argv[1]])
    await server.connect()
    await toolkit.register_mcp_client(server)
    agent = make_agent(toolkit)
    await agent(Msg("user", "Work.", "user"))
    await make_agent(toolkit)(Msg("user", "Work beside it.", "user"))
    await agent.memory.clear()
    await agent(Msg("user", "Go on.", "user"))
    await make_agent(toolkit, with_tokenless=False)(Msg("user", "Work without Tokenless.", "user"))
    await server.close()


example["asyncio"].run(main())
