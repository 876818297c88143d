#pragma once

#include <fmt/core.h>

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>

#include "server/https/request_parser.h"
#include "server/system/task.h"

namespace allot {

// Beast's limit on headers does not cover those of chunks, or trailers. The size of this buffer does.
inline beast::flat_buffer request_buffer(const HttpLimits& limits) {
  return beast::flat_buffer(2 * limits.header_bytes);
}

enum class ReadUntil { end_of_head, end_of_body };

// Reads one request into `parser`, or the rest of it. Throws HttpError for one that is refused, and returns any other
// error.
template <class Stream>
Task<beast::error_code> read_request(Stream& stream, beast::flat_buffer& buffer, RequestParser& parser,
                                     const HttpLimits& limits, ReadUntil until = ReadUntil::end_of_body) {
  beast::error_code error;
  while (!error && !(until == ReadUntil::end_of_head ? parser.is_header_done() : parser.is_done())) {
    constexpr std::string_view go_on = "HTTP/1.1 100 Continue\r\n\r\n";
    if (parser.take_expectation())
      co_await asio::async_write(stream, asio::buffer(go_on), asio::redirect_error(use_task, error));
    if (!error) co_await http::async_read_some(stream, buffer, parser, asio::redirect_error(use_task, error));
  }

  if (!error) co_return error;
  if (parser.refusal()) throw HttpError(*parser.refusal());
  if (error == http::error::header_limit || error == http::error::buffer_overflow)
    throw HttpError(431, fmt::format("the headers are larger than the limit of {} KiB", limits.header_bytes >> 10));
  const bool malformed = error.category() == make_error_code(http::error::bad_method).category() &&
                         error != http::error::end_of_stream && error != http::error::partial_message;
  if (malformed) throw HttpError(400, "malformed HTTP: " + error.message());
  co_return error;
}

}  // namespace allot
