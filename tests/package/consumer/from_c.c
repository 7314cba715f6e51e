#include <keepif/keepif.h>

int main(void) { return keepif_check(NULL, NULL) == KEEPIF_INVALID_ARGUMENT ? 0 : 1; }
