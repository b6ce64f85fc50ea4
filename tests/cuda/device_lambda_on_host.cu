// Must not compile: the lambda would do nothing.
#include <ex/algorithms/bulk.hpp>
#include <ex/algorithms/just.hpp>
#include <ex/sync_wait.hpp>

void fill(int* out) {
    ex::sync_wait(ex::just() | ex::bulk(ex::par, 1, [=] __device__(int i) { out[i] = 1; }));
}
