"""Exact linear programming: floating point proposes, and rationals prove. Start at `solvers`."""
