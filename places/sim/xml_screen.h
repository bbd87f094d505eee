/* hwloc trusts its XML: given a damaged file it may print, abort, crash, or skip a part in silence.
 * So a file is first held to the form in which lstopo writes. */
#ifndef BERTH_PLACES_SIM_XML_SCREEN_H
#define BERTH_PLACES_SIM_XML_SCREEN_H

#include <berth/base.h>

/* Blanks the comments of `text`, and finds its <topology> element, which is all that hwloc is to
 * see. The message says what is wrong with "it", and on which line. */
berth_status xml_screen(char *text, const char **topology);

#endif
