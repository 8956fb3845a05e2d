PYTHON ?= python3
WHEELS ?= target/wheels

# The Python SDK and its AgentScope layer. Everything else is built with npm.
.PHONY: python-wheel
python-wheel:
	"$(PYTHON)" -m pip wheel --no-deps --wheel-dir "$(WHEELS)" native/python plugins/agentscope
