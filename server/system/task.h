#pragma once

#include <boost/asio/awaitable.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <utility>

#include "admission/base/time.h"

namespace allot {

namespace asio = boost::asio;

// Each io_context has one thread, so nothing needs a strand, and naming its executor spares every operation an erasure.
using Executor = asio::io_context::executor_type;

// GCC 12 destroys a braced temporary twice if it stands inside a `co_await` expression. Give such an argument a name.
template <class T = void>
using Task = asio::awaitable<T, Executor>;
inline constexpr asio::use_awaitable_t<Executor> use_task;

Task<> sleep_for(Duration pause);

// Goes on after all else that is ready. Between the stages of a request, it lets each stage run for many connections in
// a row under load, with its code in the processor's cache.
inline auto next_turn() { return asio::post(use_task); }

}  // namespace allot
