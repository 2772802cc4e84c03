"""Elimination orders, junction trees and message passing. Start at `junction_tree`."""
