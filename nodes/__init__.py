"""The ComfyUI nodes: the only code that imports the host. Each imports the library when it runs, to start fast."""
