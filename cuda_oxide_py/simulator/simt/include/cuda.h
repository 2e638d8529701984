// Of the driver's header, kernels need only the type of a TMA descriptor.
#pragma once

struct alignas(64) CUtensorMap {
    unsigned long long opaque[16];
};
