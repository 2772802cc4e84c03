"""Knowledge compilation: a model in product form as an arithmetic circuit. Start at `arithmetic`, then `portfolio`."""
