// Reads of textures, and reads and writes of surfaces. A handle is the address of a `Texture`.
#pragma once
#include <math.h>

#include "memory.h"

namespace {

// texture.py mirrors this, and the numbers are CUDA's.
enum : uint32_t { SIGNED, UNSIGNED, FLOATING };
enum : uint32_t { WRAP, CLAMP, MIRROR, BORDER };
enum : uint32_t { TRAPS, CLAMPS, GIVES_ZERO };  // outside a surface; simt_textures.h has the names
struct Texture {
    char tag[8];
    uint64_t data, pitch;  // Linear memory has no pitch.
    uint32_t lengths[3], channels, bits, kind;
    uint32_t address_modes[3], filters, scales_values, scales_coordinates;
    float border[4];

    size_t texel_size() const { return channels * bits / 8; }
    uint32_t largest() const { return ~0u >> (32 - bits + (kind == SIGNED)); }
    const char* at(size_t byte, size_t y, size_t z) const { return (const char*)data + (z * lengths[1] + y) * pitch + byte; }
};

const Texture& object_at(uint64_t handle, const char* tag) {
    uint64_t offset = handle - launch.arena;
    if (offset >= launch.arena_size || !in_arena_bounds(offset, sizeof(Texture)) || memcmp((char*)handle, tag, 8))
        STOP("%#lx is no %s object, or one that has been destroyed", handle, tag);
    return *(const Texture*)handle;
}

// The handle says where the memory ends, so the launch's own views have no say.
template <Kind kind> void access_texels(const void* address, size_t size) {
    uint64_t checks = launch.checks;
    launch.checks &= ~(BOUNDS | CONST);
    access<kind>(address, size);
    launch.checks = checks;
}

template <class To, class From> To with_bits_of(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

uint32_t channel_at(const Texture& texture, const char* bytes) {
    uint32_t raw = 0, unused = 32 - texture.bits;
    memcpy(&raw, bytes, texture.bits / 8);
    if (texture.kind == FLOATING) {
        if (!unused) return raw;
        uint32_t sign = raw >> 15 << 31, magnitude = raw & 0x7FFF;
        return sign | (magnitude >= 0x7C00 ? 0x7F800000 | magnitude << 13 : with_bits_of<uint32_t>(__ox_widen(magnitude, 5, 10)));
    }
    if (texture.kind == SIGNED) raw = int32_t(raw << unused) >> unused;
    if (!texture.scales_values) return raw;
    return with_bits_of<uint32_t>(fmaxf(float(int32_t(raw)) / texture.largest(), -1));
}

__ox_texel texel_at(const Texture& texture, size_t x, size_t y, size_t z) {
    const char* bytes = texture.at(x * texture.texel_size(), y, z);
    access_texels<READ>(bytes, texture.texel_size());
    __ox_texel texel = {};
    for (unsigned c = 0; c < texture.channels; c++) texel.__words[c] = channel_at(texture, bytes + c * texture.bits / 8);
    return texel;
}

// The hardware keeps a border in the texture's own format.
__ox_texel border_of(const Texture& texture) {
    __ox_texel border = {};
    for (unsigned c = 0; c < texture.channels; c++) {
        float value = texture.border[c], steps = texture.largest();
        if (texture.scales_values) value = truncf(std::clamp<float>(value, -(texture.kind == SIGNED), 1) * steps) / steps;
        border.__words[c] = with_bits_of<uint32_t>(value);
    }
    return border;
}

// Where an index leads on one axis, or -1 for the border.
int64_t addressed(const Texture& texture, int axis, int64_t index) {
    int64_t length = texture.lengths[axis], mode = texture.address_modes[axis];
    if (0 <= index && index < length) return index;
    if (mode == BORDER) return -1;
    if (mode == CLAMP || !texture.scales_coordinates) return index < 0 ? 0 : length - 1;
    int64_t period = mode == WRAP ? length : 2 * length, place = (index % period + period) % period;
    return place < length ? place : period - 1 - place;
}

__ox_texel texel_or_border(const Texture& texture, int axes, const int64_t* index) {
    int64_t place[3] = {index[0], index[1], index[2]};
    for (int axis = 0; axis < axes; axis++)
        if ((place[axis] = addressed(texture, axis, index[axis])) < 0) return border_of(texture);
    return texel_at(texture, place[0], place[1], place[2]);
}

// Filtering follows what an H200 was seen to do. Positions and weights are in 256ths.

int part_of(int whole, int share) { return (whole * share + 128) / 256; }

// The whole is split by z, then by x and then by y, so the weights of the corners add up exactly.
int weight_of(int corner, const int* beyond) {
    int plane = corner & 4 ? beyond[2] : 256 - beyond[2], right = part_of(plane, beyond[0]), left = plane - right;
    int last = part_of(right, beyond[1]), first = part_of(left, 256 - beyond[1]);
    const int weights[] = {first, right - last, left - first, last};
    return weights[corner & 3];
}

// Narrow channels are mixed to 16 bits.
float rounded_mix(const Texture& texture, double value) {
    if (texture.bits == 32 || !isfinite(value)) return value;
    if (texture.kind == FLOATING) return copysign(__ox_widen(__ox_narrow(fabs(value), 5, 10), 5, 10), value);
    double steps = texture.kind == SIGNED ? 32767 : 65535;
    return round(value * steps) / steps;
}

__ox_texel sample(const Texture& texture, int axes, const float* coordinates, int layer) {
    int64_t first[3] = {0, 0, std::min<unsigned>(layer, texture.lengths[2] - 1)};
    int beyond[3] = {};
    for (int axis = 0; axis < axes; axis++) {
        double at = isnan(coordinates[axis]) ? 0 : std::clamp<double>(coordinates[axis], -0x1p30, 0x1p30);
        if (texture.scales_coordinates) {
            int bits = std::max(21, ilogb(texture.lengths[axis]) + 9);  // It is cut to fixed point first.
            at = ldexp(floor(ldexp(at, bits)), -bits) * texture.lengths[axis];
        }
        if (texture.filters) at = floor((at - 0.5) * 256 + 0.5) / 256;
        first[axis] = floor(at), beyond[axis] = (at - floor(at)) * 256;
    }
    if (!texture.filters) return texel_or_border(texture, axes, first);
    double sums[4] = {};
    for (int corner = 0; corner < 1 << axes; corner++) {
        const int64_t index[] = {first[0] + (corner & 1), first[1] + (corner >> 1 & 1), first[2] + (corner >> 2)};
        if (double weight = weight_of(corner, beyond) / 256.0) {
            __ox_texel texel = texel_or_border(texture, axes, index);
            for (int c = 0; c < 4; c++) sums[c] += weight * with_bits_of<float>(texel.__words[c]);
        }
    }
    __ox_texel mixed;
    for (int c = 0; c < 4; c++) mixed.__words[c] = with_bits_of<uint32_t>(rounded_mix(texture, sums[c]));
    return mixed;
}

// The bytes that a surface access reaches, or null if it is to have no effect.
char* surface_bytes(uint64_t handle, int x, int y, int z, int size, int boundary) {
    const Texture& surface = object_at(handle, "surface");
    int last[] = {int(surface.pitch / size - 1) * size, int(surface.lengths[1] - 1), int(surface.lengths[2] - 1)};
    if (x % size) STOP("a surface access of %d bytes has x = %d, which is misaligned; x counts bytes", size, x);
    if (x < 0 || x > last[0] || y < 0 || y > last[1] || z < 0 || z > last[2]) {
        if (boundary == TRAPS)
            STOP("(%d, %d, %d) is outside a surface of %lu bytes by %u by %u", x, y, z, surface.pitch, surface.lengths[1], surface.lengths[2]);
        if (boundary == GIVES_ZERO || last[0] < 0) return nullptr;
    }
    return (char*)surface.at(std::clamp(x, 0, last[0]), std::clamp(y, 0, last[1]), std::clamp(z, 0, last[2]));
}

}  // namespace

extern "C" {

__ox_texel __ox_fetch(unsigned long long handle, int x) {
    NOTE_SITE();
    const Texture& texture = object_at(handle, "texture");
    if (texture.pitch) STOP("tex1Dfetch reads only linear memory, and on a GPU gives 0 for this texture");
    return unsigned(x) < texture.lengths[0] ? texel_at(texture, x, 0, 0) : __ox_texel();
}

__ox_texel __ox_tex(unsigned long long handle, int axes, float x, float y, float z, int layer) {
    NOTE_SITE();
    const float coordinates[] = {x, y, z};
    const Texture& texture = object_at(handle, "texture");
    if (!texture.pitch) STOP("a texture over linear memory needs tex1Dfetch, and on a GPU this gives 0");
    // The hardware takes one axis for two with y = 0, so a filter mixes in half of y's border.
    return sample(texture, std::max(axes, 2), coordinates, layer);
}

__ox_texel __ox_read_surface(unsigned long long handle, int x, int y, int z, int size, int boundary) {
    NOTE_SITE();
    __ox_texel value = {};
    if (const char* bytes = surface_bytes(handle, x, y, z, size, boundary)) access_texels<READ>(bytes, size), memcpy(&value, bytes, size);
    return value;
}

void __ox_write_surface(unsigned long long handle, int x, int y, int z, int size, int boundary, __ox_texel value) {
    NOTE_SITE();
    if (char* bytes = surface_bytes(handle, x, y, z, size, boundary)) access_texels<WRITE>(bytes, size), memcpy(bytes, &value, size);
}

}  // extern "C"
