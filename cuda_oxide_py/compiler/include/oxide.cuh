// Array parameters that carry their extent. The host passes one array for each.
#pragma once

namespace ox {

// A contiguous array.
template <class __ox_T>
struct Span {
    __ox_T* data;
    long long size;

    __host__ __device__ __ox_T& operator[](long long __ox_i) const { return data[__ox_i]; }
    __host__ __device__ __ox_T* begin() const { return data; }
    __host__ __device__ __ox_T* end() const { return data + size; }

    typedef __ox_T __ox_span_element;  // how the signature probe knows this type
};

// Contiguous rows of `width` elements that start `pitch` elements apart: `m[row][column]`.
template <class __ox_T>
struct Rows {
    __ox_T* data;
    long long rows, width, pitch;

    __host__ __device__ Span<__ox_T> operator[](long long __ox_row) const {
        return Span<__ox_T>{data + __ox_row * pitch, width};
    }

    typedef __ox_T __ox_rows_element;
};

}  // namespace ox
