#pragma once

#include <fmt/core.h>

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>

#include "server/https/network_error.h"
#include "server/https/request_body.h"
#include "server/system/task.h"

namespace allot {

namespace beast = boost::beast;
namespace http = beast::http;

using RequestParser = http::request_parser<RequestBody>;

// Beast's limit on headers does not cover those of chunks, or trailers. The size of this buffer does.
inline beast::flat_buffer request_buffer(const HttpLimits& limits) {
  return beast::flat_buffer(2 * limits.header_bytes);
}

// Throws HttpError if `error` is a reason to refuse the request, and otherwise returns it.
inline beast::error_code refuse_for(beast::error_code error, const HttpLimits& limits) {
  if (!error || error == http::error::end_of_stream || error == http::error::partial_message) return error;
  if (error == http::error::header_limit || error == http::error::buffer_overflow)
    throw HttpError(431, fmt::format("the headers are larger than the limit of {} KiB", limits.header_bytes >> 10));
  if (error == http::error::body_limit)
    throw HttpError(413, fmt::format("the body is larger than the limit of {} MiB", limits.body_bytes >> 20));
  if (error == http::error::bad_alloc) throw HttpError(503, "too many large bodies are in flight: try again");
  if (error.category() == make_error_code(http::error::bad_method).category())
    throw HttpError(400, "malformed HTTP: " + error.message());
  return error;
}

// Reads a request up to its body. The result is as for `refuse_for`.
template <class Stream>
Task<beast::error_code> read_request_head(Stream& stream, beast::flat_buffer& buffer, RequestParser& parser,
                                          const HttpLimits& limits) {
  parser.header_limit(static_cast<std::uint32_t>(limits.header_bytes));
  parser.body_limit(limits.body_bytes);
  beast::error_code error;
  for (std::size_t bytes = 0; !error && !parser.is_header_done();) {
    bytes += co_await http::async_read_some(stream, buffer, parser, asio::redirect_error(use_task, error));
    // Beast's limit holds only for what one read brings.
    if (bytes > limits.header_bytes) error = http::error::header_limit;
  }
  // Beast would take such a body for the next message.
  const auto coding = parser.get().find(http::field::transfer_encoding);
  if (!error && coding != parser.get().end() && !beast::iequals(coding->value(), "chunked"))
    throw HttpError(501, "the only Transfer-Encoding supported is chunked");
  co_return refuse_for(error, limits);
}

// Reads the rest of it into `body`.
template <class Stream>
Task<beast::error_code> read_request_body(Stream& stream, beast::flat_buffer& buffer, RequestParser& parser,
                                          RequestBody& body, const HttpLimits& limits) {
  beast::error_code error;
  parser.get().body() = &body;
  constexpr std::string_view go_on = "HTTP/1.1 100 Continue\r\n\r\n";
  if (parser.get().version() == 11 && beast::iequals(parser.get()[http::field::expect], "100-continue"))
    co_await asio::async_write(stream, asio::buffer(go_on), asio::redirect_error(use_task, error));
  // A usual body came with its head, and needs no turn of the loop.
  if (!error && buffer.size() > 0) buffer.consume(parser.put(buffer.data(), error));
  if (error == http::error::need_more) error = {};
  if (!error && !parser.is_done())
    co_await http::async_read(stream, buffer, parser, asio::redirect_error(use_task, error));
  co_return refuse_for(error, limits);
}

}  // namespace allot
