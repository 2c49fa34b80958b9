<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<id>{{ id }}</id>
<title>{{ site.title }}: incidents</title>
<updated>{{ updated }}</updated>
<author><name>{{ site.title }}</name></author>
<link rel="self" href="{{ site.base_url or "" }}feed.xml"/>
<link href="{{ site.base_url or "" }}incidents/index.html"/>
{% for incident, id, updated in entries %}
<entry>
<id>{{ id }}</id>
<title>{{ incident.job }} {{ "failed, and recovered after " ~ incident.time_to_recover|duration if incident.recovery else "is failing" }}</title>
<updated>{{ updated }}</updated>
<link href="{{ site.base_url or "" }}{{ incident.path }}"/>
<summary>First failure: {{ clock.words(incident.first.at) }}. {{ incident.first.cause }}</summary>
</entry>
{% endfor %}
</feed>
