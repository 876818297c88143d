#include "server/https/request_parser.h"

namespace allot {

RequestParser::RequestParser(const HttpLimits& limits, std::string& head, RequestBody& body)
    : limits_(limits), head_(head), body_(body) {
  header_limit(static_cast<std::uint32_t>(limits.header_bytes));
  body_limit(boost::none);
  eager(true);
  head_.clear();
}

std::string_view RequestParser::header(std::string_view name) const {
  for (std::string_view rest = std::string_view(head_).substr(target_end_); !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    if (line.size() > name.size() && line[name.size()] == ':' && beast::iequals(line.substr(0, name.size()), name))
      return line.substr(name.size() + 1);
    rest.remove_prefix(line.size() + 1);
  }
  return {};
}

void RequestParser::on_request_impl(http::verb /*verb*/, Text method, Text target, int version, Error& /*error*/) {
  method_end_ = head_.append(method).size();
  target_end_ = head_.append(target).size();
  head_bytes_ = target_end_ + std::string_view("  HTTP/1.1\r\n\r\n").size();
  version_ = version;
}

void RequestParser::on_field_impl(http::field field, Text name, Text value, Error& error) {
  // Beast's limit holds only for what one read brings.
  head_bytes_ += name.size() + value.size() + std::string_view(": \r\n").size();
  if (head_bytes_ > limits_.header_bytes) error = http::error::header_limit;
  if (error || is_header_done()) return;
  // Beast would take the body for the next message.
  if (field == http::field::transfer_encoding && !beast::iequals(value, "chunked"))
    return refuse(HttpError(501, "the only Transfer-Encoding supported is chunked"), error);
  if (field == http::field::expect) expects_continue_ = is_http_11() && beast::iequals(value, "100-continue");
  head_.append(name).append(1, ':').append(value) += '\n';
}

void RequestParser::on_header_impl(Error& error) try {
  const Length length = content_length();
  body_.expect(length ? std::optional(*length) : std::nullopt);
} catch (const HttpError& refusal) {
  refuse(refusal, error);
}

std::size_t RequestParser::on_body_impl(Text piece, Error& error) try {
  body_.append(piece);
  return piece.size();
} catch (const HttpError& refusal) {
  refuse(refusal, error);
  return 0;
}

void RequestParser::refuse(const HttpError& refusal, Error& error) {
  refusal_ = refusal;
  error = http::error::body_limit;
}

}  // namespace allot
