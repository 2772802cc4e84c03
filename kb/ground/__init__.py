"""The ground form, which has no names: a Boolean circuit and statements over it. Start at `problem`."""
