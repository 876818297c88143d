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

// A Beast body that goes into a connection's RequestBody.
struct BudgetedBody {
  // NOLINTBEGIN(readability-identifier-naming): Beast names these.
  struct value_type {
    RequestBody* bytes = nullptr;
    std::optional<HttpError> refusal;
  };
  struct reader {
    reader(auto& /*header*/, value_type& value) : body(value) {}

    static void init(const boost::optional<std::uint64_t>& /*length*/, beast::error_code& error) { error = {}; }
    static void finish(beast::error_code& error) { error = {}; }
    std::size_t put(asio::const_buffer piece, beast::error_code& error) {
      try {
        body.bytes->append({static_cast<const char*>(piece.data()), piece.size()});
        return piece.size();
      } catch (const HttpError& refusal) {
        body.refusal = refusal;
        error = http::error::body_limit;
        return 0;
      }
    }

    value_type& body;
  };
  // NOLINTEND(readability-identifier-naming)
};

using RequestParser = http::request_parser<BudgetedBody>;

// Beast's limit on headers does not cover those of chunks, or trailers. The size of this buffer does.
inline beast::flat_buffer request_buffer(const HttpLimits& limits) {
  return beast::flat_buffer(2 * limits.header_bytes);
}

// Reads one request into `parser` and `body`. Throws HttpError for one that is refused, and returns any other error.
template <class Stream>
Task<beast::error_code> read_request(Stream& stream, beast::flat_buffer& buffer, RequestParser& parser,
                                     RequestBody& body, const HttpLimits& limits) {
  beast::error_code error;
  parser.header_limit(static_cast<std::uint32_t>(limits.header_bytes));
  parser.body_limit(boost::none);
  auto& request = parser.get();
  request.body().bytes = &body;

  // Beast's limit holds only for what one read brings.
  if (co_await http::async_read_header(stream, buffer, parser, asio::redirect_error(use_task, error)) >
      limits.header_bytes)
    error = http::error::header_limit;
  if (!error) {
    // Beast would take the body for the next message.
    for (auto [coding, end] = request.equal_range(http::field::transfer_encoding); coding != end; ++coding)
      if (!beast::iequals(coding->value(), "chunked"))
        throw HttpError(501, "the only Transfer-Encoding supported is chunked");
    body.expect(parser.content_length() ? std::optional(*parser.content_length()) : std::nullopt);
    constexpr std::string_view go_on = "HTTP/1.1 100 Continue\r\n\r\n";
    if (request.version() == 11 && beast::iequals(request[http::field::expect], "100-continue"))
      co_await asio::async_write(stream, asio::buffer(go_on), asio::redirect_error(use_task, error));
  }
  if (!error && !parser.is_done())
    co_await http::async_read(stream, buffer, parser, asio::redirect_error(use_task, error));

  if (!error) co_return error;
  if (request.body().refusal) throw HttpError(*request.body().refusal);
  if (error == http::error::header_limit || error == http::error::buffer_overflow)
    throw HttpError(431, fmt::format("the headers are larger than the limit of {} KiB", limits.header_bytes >> 10));
  const bool malformed = error.category() == make_error_code(http::error::bad_method).category() &&
                         error != http::error::end_of_stream && error != http::error::partial_message;
  if (malformed) throw HttpError(400, "malformed HTTP: " + error.message());
  co_return error;
}

}  // namespace allot
