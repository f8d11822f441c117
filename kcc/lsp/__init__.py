"""The language server. `server.py` and `requests.py` speak the protocol. The rest answers from an `Analysis`."""
