"""The one place that knows the older versions of stored formats. Each reader calls its `upgrade`, in memory."""
