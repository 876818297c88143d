#pragma once

#include <boost/beast/http/basic_parser.hpp>
#include <optional>
#include <string>

#include "server/https/network_error.h"
#include "server/https/request_body.h"

namespace allot {

namespace beast = boost::beast;
namespace http = beast::http;

// Beast's parser for one request, over memory that its connection reuses. `request_parser` would allocate each header.
class RequestParser final : public http::basic_parser<true> {
 public:
  RequestParser(const HttpLimits& limits, std::string& head, RequestBody& body);

  std::string_view method() const { return std::string_view(head_).substr(0, method_end_); }
  std::string_view target() const { return std::string_view(head_).substr(method_end_, target_end_ - method_end_); }
  // The first with that name. Empty if there is none.
  std::string_view header(std::string_view name) const;
  bool is_http_11() const { return version_ == 11; }

  // True, once, if the client waits to be told to send its body.
  bool take_expectation() { return is_header_done() && std::exchange(expects_continue_, false); }
  // Why parsing ended with an error, if Beast had no objection of its own.
  const std::optional<HttpError>& refusal() const { return refusal_; }

 private:
  using Error = beast::error_code;
  using Text = beast::string_view;
  using Length = boost::optional<std::uint64_t>;

  void on_request_impl(http::verb verb, Text method, Text target, int version, Error& error) override;
  void on_field_impl(http::field field, Text name, Text value, Error& error) override;
  void on_header_impl(Error& error) override;
  std::size_t on_body_impl(Text piece, Error& error) override;
  std::size_t on_chunk_body_impl(std::uint64_t /*left*/, Text piece, Error& error) override {
    return on_body_impl(piece, error);
  }
  void on_response_impl(int /*code*/, Text /*reason*/, int /*version*/, Error& /*error*/) override {}
  void on_body_init_impl(const Length& /*length*/, Error& /*error*/) override {}
  void on_chunk_header_impl(std::uint64_t /*size*/, Text /*extensions*/, Error& /*error*/) override {}
  void on_finish_impl(Error& /*error*/) override {}

  void refuse(const HttpError& refusal, Error& error);

  const HttpLimits& limits_;
  std::string& head_;  // The method, the target, and "name:value\n" for each header.
  RequestBody& body_;
  std::size_t method_end_ = 0;
  std::size_t target_end_ = 0;
  std::size_t head_bytes_ = 0;  // As they were sent.
  int version_ = 0;
  bool expects_continue_ = false;
  std::optional<HttpError> refusal_;
};

}  // namespace allot
