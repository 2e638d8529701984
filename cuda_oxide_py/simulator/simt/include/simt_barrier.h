// `barrier` and `pipeline` of libcu++. They are built on atomics, so the race check knows them.
#pragma once
#include "simt_async_copy.h"
#include "simt_atomic.h"

namespace cuda {

struct __ox_no_completion { void operator()() const {} };

// One word holds the phase's parity, the arrivals that each phase takes, and those still to come.
template <thread_scope __scope> class __ox_phases {
    typedef unsigned long long __Word;
    static constexpr __Word __PARITY = 1ull << 63, __EXPECTED = 1ull << 32;
    __Word __state;
    atomic_ref<__Word, __scope> __word() const { return atomic_ref<__Word, __scope>(const_cast<__Word&>(__state)); }

public:
    typedef __Word arrival_token;
    static constexpr ptrdiff_t max() { return (1 << 20) - 1; }
    void __start(ptrdiff_t __count) { __state = __count * (__EXPECTED + 1); }
    template <class __F> __Word __arrive(ptrdiff_t __count, bool __drops, __F&& __complete) {
        __Word __step = __count + __drops * __EXPECTED, __left = __word().fetch_sub(__step) - __step;
        if (int(__left) < 0) __ox_fault("a cuda::barrier has more arrivals than it expects, or init() was never called on it");
        if (int(__left) == 0) {
            __complete();
            __word().fetch_add(__PARITY + (__left & ~__PARITY) / __EXPECTED);
        }
        return __left;
    }
    bool try_wait_parity(bool __parity) const { return bool(__word().load() & __PARITY) != __parity || (__nanosleep(0), false); }
    void wait_parity(bool __parity) const { while (!try_wait_parity(__parity)) {} }
    bool try_wait(__Word&& __token) const { return try_wait_parity(__token & __PARITY); }
    void wait(__Word&& __token) const { wait_parity(__token & __PARITY); }
};

template <thread_scope __scope, class __Completion = __ox_no_completion>
class barrier : public __ox_phases<__scope> {
    [[no_unique_address]] __Completion __complete;

public:
    barrier() = default;
    barrier(const barrier&) = delete;
    barrier(ptrdiff_t __count, __Completion __f = __Completion()) : __complete(__f) { this->__start(__count); }
    friend void init(barrier* __b, ptrdiff_t __count) { __b->__start(__count); }
    friend void init(barrier* __b, ptrdiff_t __count, __Completion __f) { new (__b) barrier(__count, __f); }
    unsigned long long arrive(ptrdiff_t __count = 1) { return this->__arrive(__count, false, __complete); }
    void arrive_and_wait() { this->wait(arrive()); }
    void arrive_and_drop() { this->__arrive(1, true, __complete); }
};

namespace std {
template <class __Completion = __ox_no_completion> using barrier = cuda::barrier<thread_scope_system, __Completion>;
}

enum class pipeline_role { producer, consumer };
enum class async_contract_fulfillment { none, async };

template <thread_scope __scope> struct __ox_stage { barrier<__scope> __filled, __emptied; };
template <thread_scope __scope, unsigned char __count> struct pipeline_shared_state {
    __ox_stage<__scope> __stages[__count];
    unsigned __members;
};

template <thread_scope __scope> class pipeline {
    __ox_stage<__scope>* __stages;
    unsigned *__members, __count, __produced = 0, __consumed = 0;

public:
    pipeline(__ox_stage<__scope>* __s, unsigned* __m, unsigned __n) : __stages(__s), __members(__m), __count(__n) {}
    void producer_acquire() {
        if (__produced >= __count) __stages[__produced % __count].__emptied.wait_parity((__produced / __count - 1) % 2);
    }
    void producer_commit() {
        __ox_commit_copies(), __ox_finish_copies(0);
        __stages[__produced++ % __count].__filled.arrive();
    }
    void consumer_wait() { __stages[__consumed % __count].__filled.wait_parity(__consumed / __count % 2); }
    void consumer_release() { __stages[__consumed++ % __count].__emptied.arrive(); }
    bool quit() { return atomic_ref<unsigned, __scope>(*__members).fetch_sub(1) == 1; }
};

template <> class pipeline<thread_scope_thread> {
public:
    unsigned __waiting = 0;  // Batches that are committed and not yet released.
    void producer_acquire() {}
    void producer_commit() { __ox_commit_copies(), __waiting++; }
    void consumer_wait() { __ox_finish_copies(__waiting ? __waiting - 1 : 0); }
    void consumer_release() { __waiting -= __waiting > 0; }
    bool quit() { return true; }
};

inline pipeline<thread_scope_thread> make_pipeline() { return {}; }
template <unsigned char __newest> inline void pipeline_consumer_wait_prior(pipeline<thread_scope_thread>& __pipe) {
    __ox_finish_copies(__newest);
    __pipe.__waiting = min(__pipe.__waiting, unsigned(__newest));
}
template <thread_scope __scope> inline void pipeline_producer_commit(pipeline<thread_scope_thread>&, barrier<__scope>&) {
    __ox_commit_copies(), __ox_finish_copies(0);
}

template <class __Group, thread_scope __scope, unsigned char __count> inline pipeline<__scope>
__ox_start_pipeline(const __Group& __group, pipeline_shared_state<__scope, __count>* __state, size_t __producers, size_t __consumers) {
    if (__group.thread_rank() == 0) {
        for (auto& __stage : __state->__stages) init(&__stage.__filled, __producers), init(&__stage.__emptied, __consumers);
        __state->__members = __group.size();
    }
    __group.sync();
    return {__state->__stages, &__state->__members, __count};
}
#define __OX_MAKE_PIPELINE(...) template <class __Group, thread_scope __scope, unsigned char __count> \
    inline pipeline<__scope> make_pipeline(const __Group& __group, pipeline_shared_state<__scope, __count>* __VA_ARGS__)
__OX_MAKE_PIPELINE(__state) { return __ox_start_pipeline(__group, __state, __group.size(), __group.size()); }
__OX_MAKE_PIPELINE(__state, size_t __producers) {
    return __ox_start_pipeline(__group, __state, __producers, __group.size() - __producers);
}
__OX_MAKE_PIPELINE(__state, pipeline_role __role) {
    if (__group.thread_rank() == 0) __state->__members = 0;
    __group.sync();
    if (__role == pipeline_role::producer) atomicAdd(&__state->__members, 1);
    __group.sync();
    size_t __producers = __state->__members;
    __group.sync();
    return make_pipeline(__group, __state, __producers);
}

// The thread that starts this copy need never come to the barrier, so the copy is made at once.
template <class __Group, thread_scope __scope, class __Completion> inline async_contract_fulfillment
memcpy_async(const __Group& __group, void* __to, const void* __from, size_t __n, barrier<__scope, __Completion>&) {
    __ox_share_copy(__group, __to, __from, __n, __ox_copy);
    return async_contract_fulfillment::none;
}
template <class __Group, thread_scope __scope> inline async_contract_fulfillment
memcpy_async(const __Group& __group, void* __to, const void* __from, size_t __n, pipeline<__scope>&) {
    __ox_share_copy_later(__group, __to, __from, __n);
    return async_contract_fulfillment::async;
}
template <class __Waiter> inline async_contract_fulfillment memcpy_async(void* __to, const void* __from, size_t __n, __Waiter& __waiter) {
    return cuda::memcpy_async(__ox_lone_thread(), __to, __from, __n, __waiter);
}

}  // namespace cuda
