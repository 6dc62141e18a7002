"""Record what policies do under a spec: a domain's scripted ones, or small ones trained here.

torch loads only to train.
"""
