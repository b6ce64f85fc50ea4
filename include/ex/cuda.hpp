// Running work on an NVIDIA GPU. Compile with `nvcc -std=c++20 --extended-lambda -arch=native`.
//
//     ex::cuda_context gpu;
//     const auto number = [=] __device__(int i) { out[i] = i; };
//     ex::sync_wait(ex::schedule(gpu.get_scheduler()) | ex::bulk(ex::par, n, number));
//
// The files in interop/cuda use only what is public, so they are also a model for another accelerator. Begin
// with domain.hpp.
#pragma once

#include <ex/execution.hpp>
#include <ex/interop/cuda/array.hpp>
#include <ex/interop/cuda/context.hpp>
#include <ex/interop/cuda/copy.hpp>
#include <ex/interop/cuda/domain.hpp>
#include <ex/interop/cuda/enqueue.hpp>
#include <ex/interop/cuda/error.hpp>
