"""The running batch of games behind every environment: its compiled loop, its threads and its memory."""
