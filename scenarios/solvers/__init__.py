"""The bundled solver plug-ins, one folder each, and what they share.

Their space files lie in this folder itself, where scenarios name them as `paretune:solvers/FILE`.
"""
