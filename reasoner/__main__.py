from reasoner.cli import launch

launch()
