"""What a result should follow. Each rule is one file; `rule.py` says what it must provide."""
