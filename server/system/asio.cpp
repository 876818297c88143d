// The parts of Asio that are no templates.

#include <boost/asio/impl/src.hpp>
