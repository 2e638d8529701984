// A vector clock: for each of some threads or groups, a time before which its accesses are known.
//
// A lock that every thread of a grid takes hands on a clock with an entry for each thread so far.
// Copying that each time would be quadratic. So a clock is an immutable binary trie, copies share
// their nodes, and a join skips every subtree that both sides share.
#pragma once
#include <stdint.h>

class Clock {
    struct Node;
    Node* node = nullptr;

    Clock(uint64_t key, uint64_t bit, uint32_t time, Clock low, Clock high);
    Clock with_children(const Clock& low, const Clock& high) const;
    [[gnu::noinline]] static Clock joined(const Clock& a, const Clock& b);
    [[gnu::noinline]] void release();

  public:
    Clock() = default;
    Clock(uint64_t key, uint32_t time) : Clock(key, 0, time, {}, {}) {}
    Clock(const Clock& other);
    ~Clock() { if (node) release(); }
    Clock& operator=(Clock other) {
        Node* old = node;
        node = other.node, other.node = old;
        return *this;
    }

    explicit operator bool() const { return node; }
    bool is(const Clock& other) const { return node == other.node; }
    uint32_t operator[](uint64_t key) const;
    void join(const Clock& other) {
        if (other.node && other.node != node) *this = joined(*this, other);
    }
};

struct Clock::Node {
    uint64_t key;  // a leaf's, or any one below a branch
    uint64_t bit;  // the highest in which the keys below differ, so 0 for a leaf
    uint32_t time, references;
    Clock low, high;
};

inline Clock::Clock(uint64_t key, uint64_t bit, uint32_t time, Clock low, Clock high)
    : node(new Node{key, bit, time, 1, low, high}) {}

inline Clock::Clock(const Clock& other) : node(other.node) {
    if (node) node->references++;
}

inline void Clock::release() {
    if (!--node->references) delete node;
}

inline uint32_t Clock::operator[](uint64_t key) const {
    const Node* at = node;
    while (at && at->bit) at = (key & at->bit ? at->high : at->low).node;
    return at && at->key == key ? at->time : 0;
}

inline Clock Clock::with_children(const Clock& low, const Clock& high) const {
    if (low.node == node->low.node && high.node == node->high.node) return *this;
    return {node->key, node->bit, 0, low, high};
}

// Where both say the same, the result shares the nodes of `b`, so that later joins are short.
inline Clock Clock::joined(const Clock& a, const Clock& b) {
    if (!a.node || a.node == b.node) return b;
    const Node &x = *a.node, &y = *b.node;
    uint64_t differing = x.key == y.key ? 0 : 1ull << (63 - __builtin_clzll(x.key ^ y.key));
    if (differing > x.bit && differing > y.bit)
        return x.key & differing ? Clock(x.key, differing, 0, b, a) : Clock(x.key, differing, 0, a, b);
    if (x.bit > y.bit)
        return y.key & x.bit ? a.with_children(x.low, joined(x.high, b)) : a.with_children(joined(x.low, b), x.high);
    if (y.bit > x.bit)
        return x.key & y.bit ? b.with_children(y.low, joined(a, y.high)) : b.with_children(joined(a, y.low), y.high);
    if (!x.bit) return x.time > y.time ? a : b;
    Clock low = joined(x.low, y.low), high = joined(x.high, y.high);
    bool is_b = low.node == y.low.node && high.node == y.high.node;
    return is_b ? b : a.with_children(low, high);
}
