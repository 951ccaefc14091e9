package dev.weft.bench;

import dev.weft.bench.Results.Curve;
import dev.weft.bench.Results.Point;
import dev.weft.cli.Units;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleUnaryOperator;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;

/** Draws latency and bandwidth against message size as SVG, on logarithmic axes. */
final class Chart {
    private static final int PANEL_WIDTH = 480;
    private static final int HEIGHT = 390;
    private static final int LEFT = 80;
    private static final int RIGHT = PANEL_WIDTH - 25;
    private static final int TOP = 45;
    private static final int BOTTOM = 305;
    private static final int LEGEND_ENTRY_WIDTH = 150;
    // Told apart with any kind of colour vision.
    private static final List<String> COLOURS = List.of("#0072b2", "#d55e00", "#009e73", "#cc79a7");
    private static final List<String> DASHES = List.of("none", "6 4", "2 3");

    private final List<Curve> curves;
    private final StringBuilder svg = new StringBuilder();

    private Chart(List<Curve> curves) {
        this.curves = curves;
    }

    static String draw(List<Curve> curves) {
        Chart chart = new Chart(curves);
        chart.add(
                "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' font-family='sans-serif' font-size='12'>",
                2 * PANEL_WIDTH, HEIGHT);
        chart.add("<title>Weft's latency and bandwidth against message size</title>");
        chart.add("<rect width='100%%' height='100%%' fill='white'/>");
        chart.panel(0, "Median round trip (lower is better)", Metric.RTT_P50, Point::rttNanos);
        chart.panel(PANEL_WIDTH, "Bandwidth (higher is better)", Metric.BANDWIDTH, Point::bytesPerSecond);
        chart.legend();
        chart.add("</svg>");
        return chart.svg.toString();
    }

    private void panel(int offset, String title, Metric metric, ToDoubleFunction<Point> figure) {
        List<Point> points =
                curves.stream().flatMap(curve -> curve.points().stream()).toList();
        DoubleSummaryStatistics sizes = points.stream().mapToDouble(Point::size).summaryStatistics();
        DoubleSummaryStatistics figures = points.stream().mapToDouble(figure).summaryStatistics();
        int lowest = (int) Math.floor(Math.log10(figures.getMin()));
        int highest = (int) Math.floor(Math.log10(figures.getMax())) + 1;
        DoubleUnaryOperator x = scale(sizes.getMin(), sizes.getMax(), LEFT, RIGHT);
        DoubleUnaryOperator y = scale(Math.pow(10, lowest), Math.pow(10, highest), BOTTOM, TOP);

        add("<g transform='translate(%d)'>", offset);
        add("<text x='%d' y='%d' font-size='14' font-weight='bold'>%s</text>", LEFT, TOP - 18, title);
        for (int power = lowest; power <= highest; power++) {
            double at = y.applyAsDouble(Math.pow(10, power));
            add("<path d='M%d %.1fH%d' stroke='#ddd'/>", LEFT, at, RIGHT);
            String label = metric.format(Math.pow(10, power)).replaceFirst("\\.0+ ", " ");
            add("<text x='%d' y='%.1f' text-anchor='end'>%s</text>", LEFT - 8, at + 4, label);
        }
        points.stream().map(Point::size).distinct().forEach(size -> {
            double at = x.applyAsDouble(size);
            add("<path d='M%.1f %dV%d' stroke='#eee'/>", at, TOP, BOTTOM);
            add(
                    "<text x='%.1f' y='%d' text-anchor='middle' font-size='11'>%s</text>",
                    at, BOTTOM + 18, Units.size(size));
        });
        add("<text x='%d' y='%d' text-anchor='middle'>Message size</text>", (LEFT + RIGHT) / 2, BOTTOM + 40);
        for (Curve curve : curves) {
            String line = curve.points().stream()
                    .map(point -> String.format(
                            Locale.ROOT,
                            "%.1f,%.1f",
                            x.applyAsDouble(point.size()),
                            y.applyAsDouble(figure.applyAsDouble(point))))
                    .collect(Collectors.joining(" "));
            add("<polyline points='%s' fill='none' %s/>", line, stroke(curve));
        }
        add("</g>");
    }

    private void legend() {
        int x = LEFT;
        for (Curve curve : curves) {
            add("<path d='M%d %dh28' %s/>", x, HEIGHT - 20, stroke(curve));
            add(
                    "<text x='%d' y='%d'>%s, JDK %d</text>",
                    x + 34, HEIGHT - 16, curve.suite(), curve.setup().jdk());
            x += LEGEND_ENTRY_WIDTH;
        }
    }

    /** The colour tells the transport, and the dashes the JDK. */
    private String stroke(Curve curve) {
        int suite = curves.stream().map(Curve::suite).distinct().toList().indexOf(curve.suite());
        int jdk = curves.stream()
                .map(each -> each.setup().jdk())
                .distinct()
                .toList()
                .indexOf(curve.setup().jdk());
        return "stroke='" + COLOURS.get(suite % COLOURS.size()) + "' stroke-width='2' stroke-dasharray='"
                + DASHES.get(jdk % DASHES.size()) + "'";
    }

    private static DoubleUnaryOperator scale(double low, double high, int from, int to) {
        return value -> from + (to - from) * Math.log(value / low) / Math.log(high / low);
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private void add(String format, Object... values) {
        svg.append(String.format(Locale.ROOT, format, values)).append('\n');
    }
}
