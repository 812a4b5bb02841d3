"""The DeepSeek Harness door: installing the shim in `plugin/`, and answering it. It holds no rules."""
