"""What a run leaves on disk: its folder, its formats, and reading many runs back."""
