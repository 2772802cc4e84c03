"""The language: text to syntax trees and back. Start at `syntax`, then `parser`."""
