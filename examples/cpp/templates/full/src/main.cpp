#include "shapes.hpp"

int main() { return totalArea(Square(3), Square(4)) == 25 ? 0 : 1; }
