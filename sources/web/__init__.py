"""Reading docs over HTTP."""
