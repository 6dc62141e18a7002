"""Plant each fault in sound rewards, and count what the audit finds: `python -m benchmarks.audit`."""
