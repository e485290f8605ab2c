"""The app's side of the jobs, which runs in processes apart from the server."""
