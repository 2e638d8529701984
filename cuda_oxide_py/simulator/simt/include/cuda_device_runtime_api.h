// nvcc includes this header by itself, and NVRTC does not.
#pragma once

// A programmatic launch begins only when the one ahead of it has ended, so it has no need to wait.
inline void cudaGridDependencySynchronize() {}
inline void cudaTriggerProgrammaticLaunchCompletion() {}
