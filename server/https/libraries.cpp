// The parts of Asio's TLS, of Beast and of Boost.URL that are no templates.

#include <boost/asio/ssl/impl/src.hpp>
#include <boost/beast/src.hpp>
#include <boost/url/src.hpp>
