from .feature import Feature

ARENAS: Feature

def is_reused_on(memory: object, stream: int) -> bool: ...
