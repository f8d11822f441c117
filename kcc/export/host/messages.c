/* Messages. A kernel's names are only ever arguments to a format. */

static void append_list(Text *text, const char *format, va_list arguments) {
    size_t used = strlen(text->letters);
    vsnprintf(text->letters + used, sizeof text->letters - used, format, arguments);
}

static void append(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_list(text, format, arguments);
    va_end(arguments);
}

static kcc_status fail(kcc_device *device, kcc_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    device->message.letters[0] = 0;
    append_list(&device->message, format, arguments);
    va_end(arguments);
    return status;
}

static kcc_status no_host_memory(kcc_device *device) {
    return fail(device, KCC_OUT_OF_MEMORY, "out of memory on the host");
}

static void append_tuple(Text *text, const int64_t *numbers, int count) {
    append(text, "(");
    for (int k = 0; k < count; k++) append(text, "%s%" PRId64, k ? ", " : "", numbers[k]);
    append(text, count == 1 ? ",)" : ")");
}

/* Ends a message that has said what is wrong. */
static kcc_status wrong_shape(kcc_device *device, const int64_t *needed, const int64_t *given, int rank) {
    append(&device->message, " needs shape ");
    append_tuple(&device->message, needed, rank);
    append(&device->message, ", but got shape ");
    append_tuple(&device->message, given, rank);
    return KCC_BAD_ARGUMENT;
}
