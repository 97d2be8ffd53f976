import { clip } from '../../../common/text';
import { LIMITS } from '../../../protocol/limits';

/** A program sends one notification at a time, so more unfinished ones than this are a flood. */
const MAX_PENDING = 8;

/** Puts together OSC 99 notifications, whose title and body may come in several parts. */
export class KittyNotifications {
  pending: { id: string; title: string; body: string }[] = [];

  /** Takes what follows `OSC 99 ;`. Returns the message if this part completes one, or else ''. */
  add(data: string): string {
    const [, metadata = '', payload = ''] = /^([^;]*);?(.*)$/s.exec(data)!;
    const value = (key: string): string | undefined =>
      new RegExp(`(?:^|:)${key}=([^:]*)`).exec(metadata)?.[1];
    const [id, part] = [value('i') ?? '', value('p') ?? 'title'];
    const notification = this.pending.find((each) => each.id === id) ?? { id, title: '', body: '' };
    this.pending = this.pending.filter((each) => each !== notification).slice(1 - MAX_PENDING);
    if (part === 'close') return '';
    if (part === 'title' || part === 'body') {
      const text = value('e') === '1' ? Buffer.from(payload, 'base64').toString() : payload;
      notification[part] = clip(notification[part] + text, LIMITS.messageLength);
    }
    if (value('d') !== '0')
      return [notification.title, notification.body].filter(Boolean).join(': ');
    this.pending.push(notification);
    return '';
  }
}
