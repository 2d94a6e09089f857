"""The screens beside the library. Each is imported when it is first shown."""
