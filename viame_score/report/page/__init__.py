"""`report.html`: one file that needs no network, for sending to a colleague."""
