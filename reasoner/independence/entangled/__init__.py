"""Independence that other statements tie into, so that the model has no product form. Start at `coupling`."""
