"""The process that runs llama.cpp's server. It ends when its standard input closes."""

# pyright: reportAttributeAccessIssue=false
# xllamacpp is a compiled module without type stubs.

import json
import os
import sys

import xllamacpp

CONTEXT_TOKENS = 12_288
PROMPT_CACHE_MIB = 1024


def main() -> None:
    options = json.loads(sys.stdin.readline())
    params = xllamacpp.CommonParams()
    params.model.path = options["path"]
    params.api_keys = [options["key"]]
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.ui = False
    params.verbosity = 1
    params.n_ctx = CONTEXT_TOKENS
    # One slot: reading prompts is the bottleneck, and slots cannot share a prefix.
    params.n_parallel = 1
    params.cache_ram_mib = PROMPT_CACHE_MIB
    # The weights are repacked for the CPU; a mapped file would hold them a second time.
    params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = options["threads"]
    server = xllamacpp.Server(params)
    print(server.listening_address, flush=True)
    sys.stdin.read()
    os._exit(0)  # without waiting for a reply that is being written


if __name__ == "__main__":
    main()
