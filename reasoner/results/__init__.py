"""What users get back, each with its text as styled lines. Nothing here infers or prints. Start at `answer`."""
